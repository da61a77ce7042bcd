MATCH (blob:SubnomBlob {_part: $part, name: $name})
WHERE blob.piece IS NOT NULL
RETURN blob.piece AS piece, blob.pieces AS pieces, blob.data AS data
