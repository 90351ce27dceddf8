cislink:
  cislink: "0.1.0"
  numba: "0.68.1"
  numpy: "2.4.6"
  polars: "2.2.0"
  pyarrow: "27.0.0"
  pysam: "0.24.1"
  scipy: "1.17.1"
