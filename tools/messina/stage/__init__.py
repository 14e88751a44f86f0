"""The PostgreSQL tables that every change passes through, and their bookkeeping."""
