package linalg

// Panels is the right operand of a product, as the micro-kernel reads it: in
// panels of equal width, the last of them padded.
type Panels[T Float] struct {
	rows, cols         int
	rowStep, panelStep int
	data               []T
}

// panelCols is the width of a panel, which is one cache line.
func panelCols[T Float]() int { return 64 / sizeOf[T]() }

// Padded rounds a width up to half panels, which products are fastest on.
func Padded[T Float](width int) int { return ceilDiv(width, panelCols[T]()/2) * panelCols[T]() / 2 }

// Pack copies m into panels.
func Pack[T Float](s *Scratch[T], m Matrix[T]) Panels[T] {
	width := panelCols[T]()
	p := Panels[T]{m.Rows, m.Cols, width, m.Rows * width, s.Vector(ceilDiv(m.Cols, width) * width * m.Rows)}
	for left := 0; left < m.Cols && m.Rows > 0; left += width {
		panel := Shape(p.data[left*m.Rows:], m.Rows, width)
		cols := min(width, m.Cols-left)
		part := m.Block(0, m.Rows, left, left+cols)
		if !m.transposed {
			active[T]().pack(panel.Data, part.Data, cols, part.Stride)
			continue
		}
		if cols < width {
			clear(panel.Data)
		}
		panel.Block(0, m.Rows, 0, cols).CopyFrom(part)
	}
	return p
}

// Padded counts the zeros that Pack added as columns, for a product into a matrix that has room for them.
func (p Panels[T]) Padded() Panels[T] {
	p.cols = Padded[T](p.cols)
	return p
}

// InPlace is Pack without the copy, where the kernel can read m as it lies and loses little by that.
func InPlace[T Float](s *Scratch[T], m Matrix[T]) Panels[T] {
	const fewRows, nearBytes = 24, 512
	// Loads are slower if they lie across two cache lines.
	aligned := m.Stride%panelCols[T]() == 0 || m.Stride == Padded[T](1)
	if m.readable() && (m.Rows <= fewRows || aligned && m.Stride*sizeOf[T]() <= nearBytes) {
		return m.panels()
	}
	return Pack(s, m)
}

// readable reports whether the kernel can read m where it lies, as its panels.
func (m Matrix[T]) readable() bool { return !m.transposed && m.Cols*sizeOf[T]()%chosen.readBytes == 0 }

func (m Matrix[T]) panels() Panels[T] {
	return Panels[T]{m.Rows, m.Cols, m.Stride, panelCols[T](), m.Data}
}
