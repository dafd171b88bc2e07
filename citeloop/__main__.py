from citeloop.cli import main

main()
