"""Users' text: `readers/` turns files into documents, and `store/` keeps those as shards and splits them."""
