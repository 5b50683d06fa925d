"""What passby is compared with: the usual other ways to do each job."""
