from afterwit.cli import main

main()
