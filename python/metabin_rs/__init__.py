"""Sort a metagenome's short reads into one bin per species."""
