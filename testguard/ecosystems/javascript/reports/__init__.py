"""The JSON reports of the JavaScript runners."""
