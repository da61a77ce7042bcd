// A vertex can come back, but a block that lost the vertices that were judged does not.
MATCH (query:SubnomQuery)<-[:FOR]-(verdict:SubnomVerdict)-[:ABOUT]->(subject)
WHERE query.id IN $queries
WITH verdict, coalesce(verdict.gone, false) AS was, subject
WITH verdict, was, subject:SubnomGone OR subject:SubnomBlock AND (was OR subject.key IN $blocks) AS gone
WHERE gone <> was
SET verdict.gone = gone
RETURN count(CASE WHEN gone THEN 1 END) AS marked
