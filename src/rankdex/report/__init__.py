"""An analysis gathered into a summary and worded as a page, and the frame that every page shares."""
