MATCH (run:SubnomJobRun {id: $id})
SET run.sender = $token, run.sent = timestamp(), run.sender_host = $runner.host, run.sender_pid = $runner.pid,
  run.sender_started = $runner.started
