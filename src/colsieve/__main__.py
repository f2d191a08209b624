from colsieve.cli import main

main()
