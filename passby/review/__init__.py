"""`passby review`: a page on which a person listens to a recording, and labels its passes."""
