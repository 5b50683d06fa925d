"""From a site file to a folder for each board: settings, logins and the installer."""
