"""The binning methods. Each turns a read store into a `Binning`."""
