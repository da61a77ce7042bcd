UNWIND $names AS name
MATCH (blob:SubnomBlob {_part: $source, name: name})
WHERE blob.piece IS NOT NULL
SET blob._part = $target
RETURN count(DISTINCT name) AS moved
