MATCH (written:SubnomWriteBack {name: $name})
SET written += $fields
