MATCH (run:SubnomJobRun {id: $run.id})-[:RUN_OF]->(job)
SET run = $run, job.due = coalesce($due, job.due), job.last_status = $run.status,
  job.last_success = CASE $run.status WHEN 'succeeded' THEN $run.id ELSE job.last_success END
REMOVE job.claim, job.host, job.pid, job.started, job.heartbeat, job.deaths
WITH job
MATCH (old:SubnomJobRun {status: 'skipped'})-[:RUN_OF]->(job)
WITH old ORDER BY old.started DESC SKIP $skips_kept
DETACH DELETE old
