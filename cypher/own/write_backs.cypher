MATCH (written:SubnomWriteBack)
WHERE written.properties IS NOT NULL
RETURN written.name AS name, written.source AS source, written.properties AS properties, written.nodes AS nodes
ORDER BY name
