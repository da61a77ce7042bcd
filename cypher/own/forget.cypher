MATCH (written:SubnomWriteBack {name: $name})
DELETE written
