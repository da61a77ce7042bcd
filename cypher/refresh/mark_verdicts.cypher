// An occurrence needs all its vertices. Another block is gone for good once none of those judged is in it.
MATCH (query:SubnomQuery)<-[:SUBNOM_FOR]-(verdict:SubnomVerdict)-[:SUBNOM_ABOUT]->(subject)
WHERE query.id IN $queries
WITH verdict, coalesce(verdict.gone, false) AS was, subject
WITH verdict, was, CASE
  WHEN NOT subject:SubnomBlock THEN subject:SubnomGone
  WHEN subject._part IN $found THEN EXISTS { (subject)<-[:SUBNOM_IN]-(:SubnomGone) }
  ELSE was OR subject.key IN $blocks
END AS gone
WHERE gone <> was
SET verdict.gone = gone
RETURN count(CASE WHEN gone THEN 1 END) AS marked
