// A post that succeeded counts even if the hold has since passed to another runner.
MATCH (run:SubnomJobRun {id: $id})
SET run._lock = true
REMOVE run._lock
WITH run
WHERE run.delivery = 'pending' AND (run.sender = $token OR $error IS NULL)
SET run.delivery = $delivery, run.delivery_error = $error,
  run.delivery_failures = CASE WHEN $error IS NOT NULL THEN coalesce(run.delivery_failures, 0) + 1 END
REMOVE run.sender, run.sender_host, run.sender_pid, run.sender_started
