CREATE INDEX subnom_block_address IF NOT EXISTS FOR (n:SubnomBlock) ON (n.address)
