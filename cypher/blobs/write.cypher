CREATE (:SubnomBlob {_part: $part, name: $name, piece: $piece, pieces: $pieces, data: $data})
