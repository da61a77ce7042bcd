MATCH (part:SubnomPart)<-[:SUBNOM_OWNED_BY]-(node)
WHERE part.key IN $keys AND NOT node:SubnomStaged
DETACH DELETE node
