from bugmatrix.cli import main

main()
