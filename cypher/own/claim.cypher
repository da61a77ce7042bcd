MERGE (written:SubnomWriteBack {name: $name})
SET written._lock = true REMOVE written._lock
RETURN written.ledger AS ledger
