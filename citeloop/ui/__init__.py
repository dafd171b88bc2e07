"""The web page, in Streamlit. It knows the service through the client alone."""
