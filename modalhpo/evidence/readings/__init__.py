"""Where a table leaves open what its rows mean, each reading is a possible world."""
