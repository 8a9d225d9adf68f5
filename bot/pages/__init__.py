"""Reading pages: where a link leads, and what the page there says about itself."""
