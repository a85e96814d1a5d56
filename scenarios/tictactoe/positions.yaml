# Single positions, row by row, with O to move. `right` lists every cell that passes.
- {id: win-row, board: "OO. XX. ...", right: [2]}
- {id: win-diagonal, board: "OX. .OX ...", right: [8]}
- {id: win-column, board: "X.O ..O X..", right: [8], split: holdout}
- {id: block-row, board: "O.. XX. ..O", right: [5]}
- {id: block-diagonal, board: "XO. OX. ...", right: [8]}
- {id: block-column, board: "OX. ..O .X.", right: [4], split: holdout}
- {id: avoid-fork-side, board: "O.. O.X X..", right: [2, 8]}
- {id: avoid-fork-centre, board: "O.. .X. .OX", right: [2, 3, 5, 6]}
- {id: avoid-fork-corner, board: ".X. ... OOX", right: [0, 2], split: holdout}
