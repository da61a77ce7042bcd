UNWIND range(0, size($places) - 1) AS place
MATCH (blob:SubnomBlob {_part: $places[place][0], name: $places[place][1]})
WHERE blob.piece IS NOT NULL
RETURN place, blob.piece AS piece, blob.pieces AS pieces, blob.data AS data
