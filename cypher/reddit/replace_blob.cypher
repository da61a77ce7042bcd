MATCH (old:SubnomBlob {_part: $part, name: $name})
WHERE old.piece IS NOT NULL
DELETE old
WITH count(*) AS pieces
WHERE pieces > 0
CREATE (:SubnomBlob {_part: $part, name: $name, piece: 0, pieces: 1, data: $data})
