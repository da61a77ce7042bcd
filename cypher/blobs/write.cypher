UNWIND $rows AS row
CREATE (:SubnomBlob {_part: $part, name: row.name, piece: row.piece, pieces: row.pieces, data: row.data})
