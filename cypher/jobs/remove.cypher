MATCH (job:SubnomJob {name: $name})
CALL (job) {
  MATCH (job)-[:RUN_OF|LAST_SAW]-(owned)
  DETACH DELETE owned
}
DETACH DELETE job
