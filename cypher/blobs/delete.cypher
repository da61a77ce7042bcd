MATCH (blob:SubnomBlob {_part: $part})
WHERE blob.name STARTS WITH $prefix AND blob.piece IS NOT NULL
DELETE blob
