MATCH (verdict:SubnomVerdict)
WHERE COUNT { (verdict)-[:FOR]->(:SubnomQuery) } <> 1
RETURN 'Verdict ' + verdict.id + ' belongs to no query.' AS problem
