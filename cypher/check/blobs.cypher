MATCH (blob:SubnomBlob)
WITH blob._part AS key, blob.name AS name, blob.pieces AS pieces, count(*) AS found
WHERE found <> pieces AND NOT EXISTS { (:SubnomDraft {key: key}) }
RETURN 'Packed data ' + name + ' of part ' + key + ' lacks pieces.' AS problem
