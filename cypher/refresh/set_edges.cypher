UNWIND $rows AS row
MATCH ()-[nomination]->() WHERE elementId(nomination) = row.handle
SET nomination += row.properties
