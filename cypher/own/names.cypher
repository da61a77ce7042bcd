RETURN
  COLLECT { CALL db.labels() YIELD label WHERE NOT label STARTS WITH 'Subnom' RETURN label ORDER BY label } AS labels,
  COLLECT {
    CALL db.relationshipTypes() YIELD relationshipType AS type
    WHERE NOT type STARTS WITH 'SUBNOM_' AND NOT type IN $ours
    RETURN type ORDER BY type
  } AS types
