from evod.cli import main

main(prog_name="evod")
