"""Files that several processes share: blobs, locks and writes that are never seen half done."""
