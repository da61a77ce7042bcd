MATCH (verdict:SubnomVerdict)
WITH verdict.query AS id, count(*) AS found, max(verdict.sequence) AS last,
  sum(COUNT { (verdict)-[:SUBNOM_FOR]->(:SubnomQuery {id: verdict.query}) }) AS linked
WHERE found <> last OR linked <> found
RETURN 'The verdicts on query ' + id + ' have a gap, or have lost their query.' AS problem
