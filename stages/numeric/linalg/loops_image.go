package linalg

// These loops serve convolutional networks. See loops.go for what they may contain.

// rectify sets y to max(x, 0).
func rectify[T Float](y, x []T) {
	for i := range y {
		y[i] = max(x[i], 0)
	}
}

// wherePositive sets y to x where test is positive, and to zero elsewhere.
func wherePositive[T Float](y, x, test []T) {
	for i := range y {
		y[i] = ifPositive(test[i], x[i])
	}
}

// addMomentsAbout adds x − pivot to first, and its square to second.
func addMomentsAbout[T Float](first, second, x, pivot []T) {
	for i := range first {
		d := x[i] - pivot[i]
		first[i] += d
		second[i] += d * d
	}
}

// addMoments adds a to first, and a∘b to second.
func addMoments[T Float](first, second, a, b []T) {
	for i := range first {
		x := a[i]
		first[i] += x
		second[i] += x * b[i]
	}
}

// affine sets y to a∘x + b.
func affine[T Float](y, x, a, b []T) {
	for i := range y {
		y[i] = a[i]*x[i] + b[i]
	}
}

// affinePlus sets y to a∘x + b + base.
func affinePlus[T Float](y, x, a, b, base []T) {
	for i := range y {
		y[i] = a[i]*x[i] + b[i] + base[i]
	}
}

// affine2 sets y to a∘x + b∘z + c.
func affine2[T Float](y, x, a, z, b, c []T) {
	for i := range y {
		y[i] = a[i]*x[i] + (b[i]*z[i] + c[i])
	}
}

// mix3 sets y to w∘(p·a + q·b + r·c).
func mix3[T Float](y, a, b, c, w []T, p, q, r T) {
	for i := range y {
		y[i] = w[i] * (p*a[i] + (q*b[i] + r*c[i]))
	}
}

// sum3 sets y to w∘(a + b + c) + base.
func sum3[T Float](y, a, b, c, w, base []T) {
	for i := range y {
		y[i] = w[i]*(a[i]+b[i]+c[i]) + base[i]
	}
}

// winogradEnd sets v to the first or last row of Bᵀ·d in Winograd's F(4, 3), from every other row of d.
func winogradEnd[T Float](v, d0, d2, d4 []T) {
	for i := range v {
		v[i] = d0[i]*4 + (d2[i]*-5 + d4[i])
	}
}

// winogradMiddle sets the four middle rows of Bᵀ·d.
func winogradMiddle[T Float](v1, v2, v3, v4, d1, d2, d3, d4 []T) {
	for i := range v1 {
		a := d1[i]
		b := d2[i]
		c := d3[i]
		d := d4[i]
		even := b*-4 + d
		odd := a*-4 + c
		v1[i] = even + odd
		v2[i] = even - odd
		even = d - b
		odd = c - a
		v3[i] = odd*2 + even
		v4[i] = odd*-2 + even
	}
}

// winogradOutput sets y to Aᵀ·m.
func winogradOutput[T Float](y0, y1, y2, y3, m0, m1, m2, m3, m4, m5 []T) {
	for i := range y0 {
		a := m1[i]
		b := m2[i]
		c := m3[i]
		d := m4[i]
		even := a + b
		odd := a - b
		twiceEven := c + d
		twiceOdd := c - d
		y0[i] = m0[i] + even + twiceEven
		y1[i] = twiceOdd*2 + odd
		y2[i] = twiceEven*4 + even
		y3[i] = twiceOdd*8 + (odd + m5[i])
	}
}

// winogradSignal sets m to A·y.
func winogradSignal[T Float](m0, m1, m2, m3, m4, m5, y0, y1, y2, y3 []T) {
	for i := range m0 {
		a := y0[i]
		b := y1[i]
		c := y2[i]
		d := y3[i]
		m0[i] = a
		m5[i] = d
		even := a + c
		odd := b + d
		m1[i] = even + odd
		m2[i] = even - odd
		even = c*4 + a
		odd = d*4 + b
		m3[i] = odd*2 + even
		m4[i] = odd*-2 + even
	}
}

// winogradHalf sets four rows of v from four of d, for F(2, 3). Its factors suit the filter's components in F(4, 3).
func winogradHalf[T Float](v0, v1, v2, v5, d0, d1, d2, d3 []T) {
	for i := range v0 {
		b := d1[i]
		c := d2[i]
		v0[i] = (d0[i] - c) * 4
		v1[i] = (b + c) * -3
		v2[i] = (b - c) * 3
		v5[i] = d3[i] - b
	}
}

// winogradHalfOutput is winogradOutput for F(2, 3).
func winogradHalfOutput[T Float](y0, y1, m0, m1, m2, m5 []T) {
	for i := range y0 {
		a := m1[i]
		b := m2[i]
		y0[i] = m0[i] + (a + b)
		y1[i] = m5[i] + (a - b)
	}
}

// winogradHalfSignal is winogradSignal for F(2, 3).
func winogradHalfSignal[T Float](m0, m1, m2, m5, y0, y1 []T) {
	for i := range m0 {
		a := y0[i]
		b := y1[i]
		m0[i] = a
		m1[i] = a + b
		m2[i] = a - b
		m5[i] = b
	}
}

// winogradFilter replaces the first three rows of u by Gᵀ·u.
func winogradFilter[T Float](u0, u1, u2, u3, u4, u5 []T) {
	for i := range u0 {
		a := u1[i]
		b := u2[i]
		c := u3[i]
		d := u4[i]
		u1[i] = ((c-d)*0.5 + (b - a)) * 0.16666666666666666
		near := (a + b) * -0.16666666666666666
		far := c + d
		u0[i] = u0[i]*0.25 + (far*0.041666666666666664 + near)
		u2[i] = far*0.16666666666666666 + (near + u5[i])
	}
}
