CREATE INDEX subnom_block_part IF NOT EXISTS FOR (n:SubnomBlock) ON (n._part)
