"""`messina backup create` beside bare PUTs and Medusa, on the same SSTables and the same store."""
