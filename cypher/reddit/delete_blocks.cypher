// Subreddits and periods that an undone load had brought. Nothing else points at them any more.
UNWIND $keys AS key
MATCH (block:SubnomBlock {key: key})
DETACH DELETE block
