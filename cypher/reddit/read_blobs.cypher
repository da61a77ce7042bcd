// A blob's name starts with the key of the part that wrote it.
UNWIND $names AS name
MATCH (blob:SubnomBlob {_part: split(name, ' ')[0], name: name})
WHERE blob.piece IS NOT NULL
RETURN name, blob.piece AS piece, blob.pieces AS pieces, blob.data AS data
