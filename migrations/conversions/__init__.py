"""What the migrations do to stored blobs. Like them, it uses none of evod's changing code."""
