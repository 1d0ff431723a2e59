"""One offline HTML file that shows a campaign's results."""
