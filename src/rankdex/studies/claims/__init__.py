"""The other claims of Zhu and Zhu (2010). Each is a function that measures one replication."""
