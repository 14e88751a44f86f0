"""The pipeline's bookkeeping in `cdc_metadata`. No other package names `cdc_metadata.tables`."""
